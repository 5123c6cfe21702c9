# The stamps decide what is stale and what is complete, and biasvar holds its own lock,
# which the system frees however a run ends.
rerun-triggers: [mtime]
ignore-incomplete: true
nolock: true
# --report and --delete-all-output heed only this, and fail without it after a killed run.
rerun-incomplete: true
# The default scheduler starts a solver for each choice of jobs.
scheduler: greedy
