#pragma once

/* Marks what the shared library shows. */
#define SONOTILE_API __attribute__((visibility("default")))
