"""The competitors: learners, fixed strategies and users' own classes."""
