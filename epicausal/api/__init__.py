"""One thin function for each job."""
