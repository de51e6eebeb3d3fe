"""GIS files, graphs and tables of links."""
