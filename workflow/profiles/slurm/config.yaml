# Use with --workflow-profile slurm, which takes the place of the default profile.
executor: slurm
jobs: 1000
latency-wait: 60
# As in the default profile.
rerun-triggers: [mtime]
ignore-incomplete: true
nolock: true
rerun-incomplete: true
scheduler: greedy
