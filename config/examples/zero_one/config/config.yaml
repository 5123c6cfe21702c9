# ESL Figure 7.3, both left panels: one problem under squared loss and under 0-1 loss.
studies:
  squared: &step
    target: step
    inputs: {kind: uniform, low: 0, high: 1}
    at: {random: 200}
    n_train: 80
    dimensions: 20
    replicates: 1000
    estimators: # odd, so that no vote is tied
      knn: {k: [1, 3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 29, 33, 37, 41, 45, 49]}
  zero_one:
    <<: *step
    loss: zero_one
    at: {random: 2000}
