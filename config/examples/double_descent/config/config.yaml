# Minimum-norm least squares and ridge, for p/N from 0.2 to 5.
studies:
  double_descent:
    target: {function: linear, params: {norm: 2.236}}
    inputs: {kind: gaussian}
    noise_sd: 1
    at: {random: 50}
    n_train: 40
    dimensions: [8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 50, 60, 80, 120, 160, 200]
    replicates: 1000
    estimators:
      least_squares: {intercept: false}
      ridge: {intercept: false, penalty: {log: [1, 100], n: 9}}
