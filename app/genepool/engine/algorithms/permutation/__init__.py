"""Searches that know the structure of tours, timetables and assignments."""
