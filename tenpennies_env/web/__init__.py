"""The table in a browser, and the page that reviews a game. Only serving needs the web extra."""
