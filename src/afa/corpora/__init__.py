"""Coded corpora: manifests, CK+ and the phantom."""
