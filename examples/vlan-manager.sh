#!/usr/bin/env bash
# The same manager as a pipeline. Arguments, such as --ssh admin@leaf1, go to both ends.
set -o pipefail

swssctl "$@" watch VLAN |
  jq --unbuffered -c '{
    db: "APPL_DB", table: "VLAN_TABLE", key, op,
    fields: {admin_status: (.fields.admin_status // "up"), mtu: (.fields.mtu // "9100")}
  }' |
  swssctl "$@" load --follow -
