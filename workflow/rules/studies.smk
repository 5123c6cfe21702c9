rule simulate_block:
    """Run replicates of a study or of a dataset's resampling. Only a table's blocks read a file."""
    input:
        table=plan.files("simulate_block"),
        script=plan.script("simulate_block"),
    output:
        block="data/blocks/{name}.npz",
    log:
        "logs/simulate_block/{name}.log",
    priority: 1
    resources:
        mem_mb=plan.planned("simulate_block", "mem_mb"),
        runtime=plan.planned("simulate_block", "runtime"),
    params:
        runner=plan.runner,
        order=plan.order("simulate_block"),
    shell:
        RUN


rule summarize_study:
    """Merge a study's blocks into estimates with standard errors."""
    input:
        blocks=plan.files("summarize_study"),
        script=plan.script("summarize_study"),
    output:
        result="data/studies/{name}.nc",
        table="data/studies/{name}.csv",
    log:
        "logs/summarize_study/{name}.log",
    priority: 1
    resources:
        mem_mb=plan.planned("summarize_study", "mem_mb"),
        runtime=plan.planned("summarize_study", "runtime"),
    params:
        runner=plan.runner,
        order=plan.order("summarize_study"),
    shell:
        RUN


# Which figures there are depends on the config, so each entry gets a rule of its own.
for name, files in plan.figures["plot_study"].items():

    rule:
        """Draw a figure for each axis that the study sweeps."""
        name:
            f"plot_study_{name}"
        input:
            result=plan.file(rules.summarize_study.output.result, name),
            script=plan.script("plot_study", name),
        output:
            in_report(files, "plot_study", "Studies", name),
        log:
            f"logs/plot_study/{name}.log",
        localrule: True
        resources:
            mem_mb=plan.planned("plot_study", "mem_mb", name),
        params:
            runner=plan.runner,
            order=plan.order("plot_study", name),
        shell:
            RUN


for name, files in plan.figures["plot_comparison"].items():

    rule:
        """Draw the error ratios of the studies that share a `compare_in`."""
        name:
            f"plot_comparison_{name}"
        input:
            results=plan.files("plot_comparison", name),
            script=plan.script("plot_comparison", name),
        output:
            in_report(files, "plot_comparison", "Studies", name),
        log:
            f"logs/plot_comparison/{name}.log",
        localrule: True
        resources:
            mem_mb=plan.planned("plot_comparison", "mem_mb", name),
        params:
            runner=plan.runner,
            order=plan.order("plot_comparison", name),
        shell:
            RUN
