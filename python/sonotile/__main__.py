from sonotile._commands import sonotile

sonotile()
