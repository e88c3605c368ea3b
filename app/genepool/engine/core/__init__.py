"""The data that every search works on, and the interfaces that its parts implement."""
