"""Reading users' text files within limits, and writing output folders safely."""
