rule compute_geometry:
    """Compute the curves of the curse of dimensionality."""
    input:
        script=plan.script("compute_geometry", "geometry"),
    output:
        curves="data/geometry.nc",
    log:
        "logs/compute_geometry.log",
    priority: 1
    resources:
        mem_mb=plan.planned("compute_geometry", "mem_mb", "geometry"),
        runtime=plan.planned("compute_geometry", "runtime", "geometry"),
    params:
        runner=plan.runner,
        order=plan.order("compute_geometry", "geometry"),
    shell:
        RUN


if plan.figures["plot_geometry"]:

    rule plot_geometry:
        """Draw the geometry figures."""
        input:
            curves=plan.file(rules.compute_geometry.output.curves),
            script=plan.script("plot_geometry", "geometry"),
        output:
            in_report(
                plan.figures["plot_geometry"]["geometry"], "plot_geometry", "Geometry", "geometry"
            ),
        log:
            "logs/plot_geometry.log",
        localrule: True
        resources:
            mem_mb=plan.planned("plot_geometry", "mem_mb", "geometry"),
        params:
            runner=plan.runner,
            order=plan.order("plot_geometry", "geometry"),
        shell:
            RUN
