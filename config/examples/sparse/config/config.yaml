# Lasso, ridge and forward stepwise on a sparse target, each tuned on a validation set.
studies:
  sparse:
    target: {function: linear, params: {nonzero: 5}}
    inputs: {kind: gaussian, ar1: [0, 0.35, 0.7]}
    snr: {log: [0.1, 10], n: 5}
    at: {random: 100}
    n_train: 100
    dimensions: 20
    replicates: 200
    estimators:
      lasso: {alpha: {log: [0.003, 3], n: 25}, tune: {validation: 100}}
      ridge: {penalty: {log: [0.3, 3000], n: 25}, tune: {validation: 100}}
      stepwise:
        class: stepwise.py:Stepwise
        params: {size: 0..12}
        path: size
        tune: {validation: 100}
    plot: {x: snr, y: mse, col: ar1}
