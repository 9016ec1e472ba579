"""Runs the real daemon on a disk and an allocator that fail when a test says so."""
