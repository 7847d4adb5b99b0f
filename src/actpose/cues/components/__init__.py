"""Stage 1 of Lee and Nevatia 2005: heads, torsos, hands, feet and a door, found with no network."""
