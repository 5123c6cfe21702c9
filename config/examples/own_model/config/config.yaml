# Your own target and estimator, in a Python file, against least squares and 5-NN.
# Run with `biasvar run`. After an edit, only what it affects is computed again.
seed: 1

studies:
  wave:
    target: my_model.py:wave # or bump, cubic, linear, step
    inputs: {kind: uniform, low: -1, high: 1}
    noise_sd: 0.3
    at: {random: 100} # the average over all x, from 100 points at a time; or `origin`
    n_train: [60]
    dimensions: [1, 2, 4, 8] # a list is a sweep
    replicates: auto # training sets: enough for `precision`, or a number
    precision: 0.01 # the standard error of the MSE, as a share of it
    estimators:
      least_squares: {}
      knn: {k: [5]}
      mine: {class: "my_model.py:Shrunk", params: {penalty: [20]}}
      # With scikit-learn installed:
      # tree: {class: sklearn.tree.DecisionTreeRegressor, params: {max_depth: [2, 8]}}
