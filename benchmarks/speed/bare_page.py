"""The yardstick for page speed: one input and one Plotly chart."""

import streamlit as st

age = st.number_input("age", value=50.0)
st.plotly_chart({"data": [{"type": "bar", "x": [1, 2], "y": [1, age]}]})
