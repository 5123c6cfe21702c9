"""Every conclusion that is drawn from a result. Figures and the report only word them."""
