"""From the blocks of `content` to HTML, and to the packed data that the page's script reads."""
