# Two local methods and a global one, as dimensions are added that the target ignores.
studies:
  local_methods:
    target: cubic
    noise_sd: 0.5
    n_train: 500
    dimensions: 1..12
    replicates: 4000
    estimators:
      least_squares: {}
      knn: {k: [1, 2, 4, 8, 16, 32, 64, 128]}
      kernel: {bandwidth: {log: [0.05, 1], n: 12}}
