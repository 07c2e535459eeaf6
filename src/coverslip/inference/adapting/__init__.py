"""Sets a model up for a lab's microscope, from a few of its cases and without training."""
