"""The reader of what `ibdoctor probe` writes."""

from ibdoctor.readers.blocks import Tool

TOOLS = (Tool("sections", (), ("ibdoctor-probe",), label="probe"),)
