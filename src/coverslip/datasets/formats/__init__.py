"""One module per label format. Those that `convert` can write also have `write`."""
