"""Gives jobs their warnings."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("warnings", sa.Text(), server_default="[]", nullable=False))
    op.execute("ALTER TABLE runs RENAME COLUMN nudges TO wake_ups")
    op.add_column("evaluations", sa.Column("equalities", sa.Text(), nullable=True))
