"""Stage 3 of Lee and Nevatia 2005: data-driven Markov chain Monte Carlo, from one camera."""
