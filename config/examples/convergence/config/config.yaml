# k-NN at its best k against N. For a smooth target the MSE falls as N^(-4/(4+p)).
studies:
  convergence:
    target: cubic
    noise_sd: 1
    n_train: {log: [100, 100_000], n: 7}
    dimensions: [1, 2, 4]
    replicates: 256
    estimators:
      knn: {k: {log: [4, 16_000], n: 30}}
