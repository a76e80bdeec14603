"""The study of Lan, Xu and Niu (2013), on any corpus."""
