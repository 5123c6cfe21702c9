rule draw_dataset:
    """Draw the points of a known distribution."""
    input:
        script=plan.script("draw_dataset"),
    output:
        points="data/datasets/{name}.nc",
        table="data/datasets/{name}.csv",
    log:
        "logs/draw_dataset/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("draw_dataset")),
    priority: 1
    resources:
        mem_mb=plan.planned("draw_dataset", "mem_mb"),
        runtime=plan.planned("draw_dataset", "runtime"),
    params:
        runner=plan.runner,
        order=plan.order("draw_dataset"),
    shell:
        RUN


rule read_table:
    """Read the user's table."""
    input:
        script=plan.script("read_table"),
    output:
        points="data/datasets/{name}.nc",
        table="data/datasets/{name}.csv",
    log:
        "logs/read_table/{name}.log",
    wildcard_constraints:
        name=one_of(plan.names("read_table")),
    priority: 1
    resources:
        mem_mb=plan.planned("read_table", "mem_mb"),
        runtime=plan.planned("read_table", "runtime"),
    params:
        runner=plan.runner,
        order=plan.order("read_table"),
    shell:
        RUN


rule fit_dataset:
    """Fit the estimators, and measure their errors."""
    input:
        points=plan.file(rules.draw_dataset.output.points),
        script=plan.script("fit_dataset"),
    output:
        fit="data/fits/{name}.nc",
    log:
        "logs/fit_dataset/{name}.log",
    priority: 1
    threads: plan.planned("fit_dataset", "threads")
    resources:
        mem_mb=plan.planned("fit_dataset", "mem_mb"),
        runtime=plan.planned("fit_dataset", "runtime"),
    params:
        runner=plan.runner,
        order=plan.order("fit_dataset"),
    shell:
        RUN


rule resample_dataset:
    """Merge the blocks that `simulate_block` ran into the terms of each estimator's loss."""
    input:
        blocks=plan.files("resample_dataset"),
        script=plan.script("resample_dataset"),
    output:
        terms="data/resamples/{name}.nc",
    log:
        "logs/resample_dataset/{name}.log",
    priority: 1
    resources:
        mem_mb=plan.planned("resample_dataset", "mem_mb"),
        runtime=plan.planned("resample_dataset", "runtime"),
    params:
        runner=plan.runner,
        order=plan.order("resample_dataset"),
    shell:
        RUN


# Which figures there are depends on the config, so each entry gets a rule of its own.
for name, files in plan.figures["plot_fit"].items():

    rule:
        """Draw the decision maps and the error against k."""
        name:
            f"plot_fit_{name}"
        input:
            fit=plan.file(rules.fit_dataset.output.fit, name),
            script=plan.script("plot_fit", name),
        output:
            in_report(files, "plot_fit", "Datasets", name),
        log:
            f"logs/plot_fit/{name}.log",
        localrule: True
        resources:
            mem_mb=plan.planned("plot_fit", "mem_mb", name),
        params:
            runner=plan.runner,
            order=plan.order("plot_fit", name),
        shell:
            RUN


for name, files in plan.figures["plot_resamples"].items():

    rule:
        """Draw the terms of the loss."""
        name:
            f"plot_resamples_{name}"
        input:
            terms=plan.file(rules.resample_dataset.output.terms, name),
            script=plan.script("plot_resamples", name),
        output:
            in_report(files, "plot_resamples", "Datasets", name),
        log:
            f"logs/plot_resamples/{name}.log",
        localrule: True
        resources:
            mem_mb=plan.planned("plot_resamples", "mem_mb", name),
        params:
            runner=plan.runner,
            order=plan.order("plot_resamples", name),
        shell:
            RUN
