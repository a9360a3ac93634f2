"""The models, behind one protocol. Each fit ends in a frozen record of flat arrays that can predict."""
