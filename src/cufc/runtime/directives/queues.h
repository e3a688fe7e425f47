// The queues of directives, each of which is a stream.
#pragma once
