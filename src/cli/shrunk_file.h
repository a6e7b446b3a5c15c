#pragma once

/* Debug information is mapped. If its file is cut short meanwhile, takt fails with a message. */
void exit_if_mapped_file_shrinks(void);
