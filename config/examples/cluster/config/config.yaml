# Four blocks, to try a cluster with.
# See docs/cluster.md for a study of real size.
studies:
  plane:
    target: linear
    inputs: {kind: gaussian}
    noise_sd: 1
    n_train: [500]
    dimensions: [10]
    replicates: 20_000
    block_size: 5_000
    estimators: {least_squares: {}}
