"""The table in a browser, and the page that reviews a game. Only `server` needs the web extra."""
