#pragma once

// npusim's whole command line, for a program that has registered a family.

#include "host/cli/program/program.h"
