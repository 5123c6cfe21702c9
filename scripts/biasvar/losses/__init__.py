"""Each loss with its terms, its tally of predictions, and the estimates from that."""
