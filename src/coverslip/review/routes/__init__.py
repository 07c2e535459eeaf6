"""The server's addresses, one file for each page or job."""
