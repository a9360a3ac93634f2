"""The three models. Each fit ends in a frozen record of flat arrays that can predict."""
