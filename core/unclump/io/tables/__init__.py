"""Tables, as spreadsheets save and open them."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # text that starts so gets an apostrophe in CSV, and loses it again
