name: their own
