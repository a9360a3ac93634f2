"""What is said about a study, shared by the pages and the reports, and the files it is saved as."""
