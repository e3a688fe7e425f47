// Makes streams wait for each other, in one call from Python.
#pragma once

#include "backend.h"

// The later work of one stream waits for the work now in the other. It gives a status.
extern "C" int cufc_python_follow(cufc::Stream later, cufc::Stream earlier);
