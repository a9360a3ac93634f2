"""Results as figures. A chart is described once, and drawn by Plotly or by Matplotlib."""
