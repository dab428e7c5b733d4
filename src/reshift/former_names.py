from reshift.corrections.former.names import register as register
