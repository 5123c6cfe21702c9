# The whole lesson, which is also what runs in a folder without a config.
# Every key is explained in biasvar's config/README.md.
seed: 2009

datasets:
  gaussians:
    kind: gaussians
    n_per_class: 100
    estimators: {least_squares: {}, knn: {k: [1, 15]}}
  mixture: # the recipe of ESL 2.3.3
    kind: mixture
    seed: 37 # chosen to be typical: least squares errs about as often on it as on new points
    n_per_class: 100
    estimators: {least_squares: {}, knn: {k: [1, 15]}}

geometry: {}

studies:
  bump: # ESL Figure 2.7
    target: bump
    n_train: [1000]
    dimensions: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    replicates: 1_000_000
    estimators: {knn: {k: [1]}}
  cubic: # ESL Figure 2.8
    target: cubic
    n_train: [1000]
    dimensions: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    replicates: 1_000_000
    estimators: {knn: {k: [1]}}
  noisy_linear: # ESL Figure 2.9, with the next study
    target: linear
    noise_sd: 1
    n_train: [500]
    dimensions: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    replicates: 200_000
    estimators: {least_squares: {replicates: 1000}, knn: {k: [1]}}
    compare_in: epe_ratio
  noisy_cubic:
    target: cubic
    noise_sd: 1
    n_train: [500]
    dimensions: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    replicates: 200_000
    estimators: {least_squares: {replicates: 1000}, knn: {k: [1]}}
    compare_in: epe_ratio
  step: # ESL Figure 7.3, top left
    target: step
    inputs: {kind: uniform, low: 0, high: 1}
    at: {random: 200}
    n_train: [80]
    dimensions: [20]
    replicates: 1000
    estimators: {knn: {k: 1..50}}
  one_dimension:
    target: bump
    noise_sd: 0.2
    at: {random: 200}
    n_train: [50]
    dimensions: [1]
    replicates: 1000
    estimators: {knn: {k: 1..20}}
  two_gaussians: # the first dataset's classes, with features that are only noise
    classes: {}
    n_train: [200]
    dimensions: [2, 5, 10, 20, 50]
    replicates: 400
    estimators: {least_squares: {}, knn: {k: [1, 15]}}

figures: {formats: [png]}
