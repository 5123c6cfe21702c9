# k-NN and ridge, tuned inside each training set, against their best settings; after ESL 7.12.
studies:
  tuning:
    target: {function: linear, params: {nonzero: 5}}
    inputs: {kind: gaussian}
    noise_sd: 1
    at: {random: 200}
    n_train: 80
    dimensions: 10
    replicates: 2000
    estimators:
      knn: {k: 1..30, tune: {folds: 10}}
      ridge: {penalty: {log: [0.1, 300], n: 25}, tune: leave_one_out}
