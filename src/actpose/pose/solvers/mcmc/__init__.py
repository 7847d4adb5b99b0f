"""Data-driven Markov chain Monte Carlo, after Lee and Nevatia 2005."""
