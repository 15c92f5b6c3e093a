"""The Visual Memex (Malisiewicz and Efros, NIPS 2009): recognition by association. No torch."""
