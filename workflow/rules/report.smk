rule write_report:
    """Put every result and figure on one page."""
    input:
        results_and_figures=plan.files("write_report", "report"),
        script=plan.script("write_report", "report"),
    output:
        page=report("figures/report.html", caption="../report/write_report.rst", category="Report"),
        headlines="data/headlines.txt",
    log:
        "logs/write_report.log",
    localrule: True
    resources:
        mem_mb=plan.planned("write_report", "mem_mb", "report"),
    params:
        runner=plan.runner,
        order=plan.order("write_report", "report"),
    shell:
        RUN
