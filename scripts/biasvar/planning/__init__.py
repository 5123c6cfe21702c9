"""From the config to the settings of each stage, and the code that each depends on."""
